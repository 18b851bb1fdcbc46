"""Two small public models, converted to GGUF and served by llama.cpp."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx
import numpy as np
import psutil
from huggingface_hub import hf_hub_download
from safetensors import deserialize

CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


@contextmanager
def llama_server(directory):
    """Yields the base URL of a server with the models `chat` and `embedder`."""
    _convert_chat(directory / "chat.gguf")
    _convert_embedder(directory / "embedder.gguf")
    threads = os.environ.get("SPLITJUDGE_TEST_MODEL_THREADS", "1")
    common = f"threads = {threads}\nthreads-batch = {threads}\nparallel = 1\n"
    (directory / "models.ini").write_text(
        f"[chat]\nmodel = {directory / 'chat.gguf'}\nctx-size = 4096\n{common}"
        f"[embedder]\nmodel = {directory / 'embedder.gguf'}\nembeddings = true\n{common}"
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["llama-server", "--offline", "--port", str(port), "--models-preset", "models.ini"]
    with open(directory / "server.log", "wb") as log:
        server = subprocess.Popen(command, cwd=directory, stdout=log, stderr=log)
    try:
        while server.poll() is None:
            with suppress(httpx.TransportError):
                httpx.get(f"http://127.0.0.1:{port}/health")
                break
            time.sleep(0.2)
        assert server.poll() is None, (directory / "server.log").read_text()
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(server.pid).children(recursive=True):
                child.kill()
        server.kill()
        server.wait()


def _convert_chat(path):
    config, tokenizer = _json(CHAT, "config.json"), _json(CHAT, "tokenizer.json")
    writer = _writer(path, "llama", config)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    _add_tokens(writer, tokenizer, lambda token: token)
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(_json(CHAT, "tokenizer_config.json")["chat_template"])
    for name, weights in _tensors(CHAT, gguf.MODEL_ARCH.LLAMA, config):
        # llama.cpp rotates neighbouring pairs of a head, where transformers rotates its halves.
        for part, heads in (("attn_q", "num_attention_heads"), ("attn_k", "num_key_value_heads")):
            if part in name:
                halves = weights.reshape(config[heads], 2, -1, weights.shape[1])
                weights = halves.swapaxes(1, 2).reshape(weights.shape)
        if weights.ndim == 2:
            small = gguf.GGMLQuantizationType.Q8_0
            writer.add_tensor(name, gguf.quantize(weights, small), raw_dtype=small)
        else:
            writer.add_tensor(name, weights)
    _save(writer)


def _convert_embedder(path):
    def spelled(token):
        if token.startswith("[") and token.endswith("]"):
            return token
        return token[2:] if token.startswith("##") else "\u2581" + token

    config = _json(EMBEDDER, "config.json")
    writer = _writer(path, "bert", config)
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_tokenizer_model("bert")
    _add_tokens(writer, _json(EMBEDDER, "tokenizer.json"), spelled)
    for name, weights in _tensors(EMBEDDER, gguf.MODEL_ARCH.BERT, config):
        writer.add_tensor(name, weights)
    _save(writer)


def _json(model, name):
    return json.loads(Path(hf_hub_download(model, name)).read_bytes())


def _writer(path, architecture, config):
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    return writer


def _add_tokens(writer, tokenizer, spelled):
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {each["content"] for each in tokenizer["added_tokens"]}
    writer.add_token_list([spelled(token) for token in tokens])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )


def _tensors(model, architecture, config):
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    raw = Path(hf_hub_download(model, "model.safetensors")).read_bytes()
    for name, tensor in deserialize(raw):
        if name.startswith("pooler.") or name.endswith("position_ids"):
            continue
        if tensor["dtype"] == "BF16":
            weights = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view("f4")
        else:
            weights = np.frombuffer(tensor["data"], np.float32)
        yield names.get_name(name, (".weight", ".bias")), weights.reshape(tensor["shape"])


def _save(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
