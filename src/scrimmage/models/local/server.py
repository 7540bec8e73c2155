"""Runs llama.cpp's server until standard input closes, so it cannot outlive its parent, however that dies."""

import json
import os
import signal
import sys

import xllamacpp


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    settings = json.loads(sys.stdin.readline())
    params = xllamacpp.CommonParams()
    params.model.path = settings["path"]
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [settings["key"]]  # Otherwise any local user, or web page, could use the port.
    params.ui = False
    params.use_jinja = True
    params.n_ctx = settings["context"]
    params.n_parallel = 1
    params.cache_ram_mib = 4096  # Keeps each agent's prompt warm while another has the slot.
    params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    params.timeout_read = params.timeout_write = 3600
    params.verbosity = 1
    server = xllamacpp.Server(params)
    print("listening", server.listening_address, flush=True)
    sys.stdin.read()
    os._exit(0)  # An orderly exit would wait for the request under way.


if __name__ == "__main__":
    main()
