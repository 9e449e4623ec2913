"""Ready-made tools that the lessons use."""
