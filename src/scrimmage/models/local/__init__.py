"""The embedded model: llama.cpp's server in a child process, with weights fetched on first use."""
