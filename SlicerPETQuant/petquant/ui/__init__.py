"""Qt parts that every panel shares, and the plugins for other Slicer modules."""
