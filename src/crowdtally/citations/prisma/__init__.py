"""The PRISMA 2020 flow diagram (Page et al. 2021): its counts, its layout, and its two files."""
