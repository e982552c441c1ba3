"""One package or module an analysis: a function from images, VOIs and settings to a result."""
