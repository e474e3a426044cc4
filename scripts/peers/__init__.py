"""The work of `tomoprep bench`, in CuPy and in PyTorch."""
