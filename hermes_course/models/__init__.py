"""Where replies come from: your endpoint, recordings, the local model or a script."""
