"""What agreement and trusted spans tell about a crowd."""
