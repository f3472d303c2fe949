__version__ = "0.1.0"  # alone in a file, because study folders depend on this file
