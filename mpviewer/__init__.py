"""Find, name and measure microplastics in micro-FTIR maps."""
