"""What is true of each stream now. Every view renders this, and none works it out for itself."""
