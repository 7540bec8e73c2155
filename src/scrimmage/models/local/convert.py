"""Granite's safetensors to a Q8_0 GGUF, with numpy alone."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Weights = NDArray[np.float32]

_NAMES = {
    "embed_tokens": "token_embd",
    "norm": "output_norm",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "q_proj": "attn_q",
    "k_proj": "attn_k",
    "v_proj": "attn_v",
    "o_proj": "attn_output",
    "output_linear": "ffn_down",
}


def convert(source: Path, target: Path) -> Iterator[float]:
    """Write the GGUF, yielding the fraction done along the way."""
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "granite")
    _describe(writer, config)
    _add_tokenizer(writer, source, config)
    for done, name, weights in _read_safetensors(source / "model.safetensors"):
        for ggml_name, part in _rearranged(name, weights, config):
            kind = gguf.GGMLQuantizationType.Q8_0 if part.ndim == 2 else gguf.GGMLQuantizationType.F32
            writer.add_tensor(ggml_name, gguf.quantize(part, kind), raw_dtype=kind)
        yield done
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["shared_intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = [gguf.TokenType.NORMAL] * len(tokens)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_pad_token_id(config["pad_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template((source / "chat_template.jinja").read_text(encoding="utf-8"))


def _read_safetensors(path: Path) -> Iterator[tuple[float, str, Weights]]:
    raw = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    header = json.loads(raw[8:start].tobytes())
    header.pop("__metadata__", None)
    for name, entry in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        begin, end = (start + offset for offset in entry["data_offsets"])
        widened = np.asarray(raw[begin:end]).view("<u2").astype(np.uint32) << 16  # BF16 is a float's upper half.
        yield end / len(raw), name, widened.view(np.float32).reshape(entry["shape"])


def _rearranged(name: str, weights: Weights, config: dict[str, Any]) -> list[tuple[str, Weights]]:
    path = name.split(".")
    kind, block = path[-2], f"blk.{path[2]}." if path[1] == "layers" else ""
    if kind == "input_linear":
        gate, up = np.split(weights, 2)
        return [(f"{block}ffn_gate.weight", gate), (f"{block}ffn_up.weight", up)]
    if kind in ("q_proj", "k_proj"):  # ggml rotates neighbouring rows, where the original pairs a head's two halves.
        heads = config["num_attention_heads" if kind == "q_proj" else "num_key_value_heads"]
        weights = weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
    return [(f"{block}{_NAMES[kind]}.weight", weights)]
