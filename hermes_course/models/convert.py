"""Turn the course model's published weights into a Q8_0 GGUF, one tensor at a time."""

import json
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (teaches numpy to read bfloat16)
import numpy as np
from safetensors import safe_open
from tqdm import tqdm

from .catalog import NAME

Q8_0 = gguf.GGMLQuantizationType.Q8_0


def convert(source: Path, target: Path) -> None:
    """Read config.json, tokenizer.json and model.safetensors in `source`, and write `target`."""
    config = json.loads((source / "config.json").read_bytes())
    partial = target.with_suffix(".part")
    writer = gguf.GGUFWriter(partial, "llama")
    _describe(writer, config)
    _add_tokenizer(writer, json.loads((source / "tokenizer.json").read_bytes()), config)

    weights = source / "model.safetensors"
    with safe_open(weights, "numpy") as file:
        shapes = {name: file.get_slice(name).get_shape() for name in sorted(file.keys())}
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, shape in shapes.items():
        kind = Q8_0 if len(shape) == 2 else gguf.GGMLQuantizationType.F32
        size = int(np.prod(gguf.quant_shape_to_byte_shape(shape, kind)))
        renamed = str(names.get_name(name, try_suffixes=[".weight"]))
        writer.add_tensor_info(renamed, shape, np.dtype(np.float32), size, raw_dtype=kind)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for name in tqdm(shapes, desc="Converting", unit="tensor"):
        with safe_open(weights, "numpy") as file:  # reopened so that read pages leave memory
            writer.write_tensor_data(_pack(name, file.get_tensor(name), config))
    writer.close()
    partial.replace(target)


def _pack(name: str, tensor: np.ndarray, config: dict) -> np.ndarray:
    if tensor.ndim == 1:
        return tensor.astype(np.float32)
    if "q_proj" in name or "k_proj" in name:  # llama.cpp interleaves the two rotary halves of each head
        heads = config["num_attention_heads" if "q_proj" in name else "num_key_value_heads"]
        tensor = tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
    blocks = (tensor[row : row + 2048].astype(np.float32) for row in range(0, len(tensor), 2048))
    return np.concatenate([gguf.quantize(block, Q8_0) for block in blocks])


def _describe(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_name(NAME)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def _add_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict, config: dict) -> None:
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")  # "default" loads without complaint and splits JSON wrongly
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
