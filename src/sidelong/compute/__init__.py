"""Compiling kernels, and running work on threads or a cluster."""
