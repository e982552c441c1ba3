"""MRML nodes to and from library types. No Qt, so all of it also runs on slicer-core."""
