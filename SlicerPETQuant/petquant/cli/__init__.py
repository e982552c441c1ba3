"""The command line. Modules here import the library inside their handlers, so that --help stays fast."""
