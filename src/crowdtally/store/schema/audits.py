"""The tables of the organiser's audits."""
