"""A tiny random classifier of any architecture, made by shrinking its default configuration."""

import dataclasses

import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, PreTrainedConfig

from tests import tiny

MOST_WEIGHTS = 3_000_000
_SIZES = {
    32: """hidden_size d_model n_embd dim emb_dim embedding_size d_latents pooler_hidden_size
        word_embed_proj_dim input_embedding_size output_embedding_size true_hidden_size
        intra_bottleneck_size entity_emb_size intermediate_size d_ff dff d_inner n_inner ffn_dim
        hidden_dim encoder_ffn_dim decoder_ffn_dim moe_intermediate_size feed_forward_size
        shared_expert_intermediate_size shared_intermediate_size ffn_hidden_size out_hidden_size
        pronunciation_embed_dim shape_embed_dim""",
    16: """head_dim d_kv d_head kv_channels attention_head_size v_head_dim kv_lora_rank q_lora_rank
        query_pre_attn_scalar linear_key_head_dim linear_value_head_dim image_size
        entity_vocab_size pronunciation_vocab_size shape_vocab_size""",
    8: """qk_rope_head_dim qk_nope_head_dim rotary_dim patch_size num_latents mamba_d_state
        attention_window""",
    4: "num_experts num_local_experts n_routed_experts mamba_dt_rank",
    2: """num_hidden_layers num_layers n_layer n_layers encoder_layers decoder_layers depth
        num_decoder_layers num_attention_heads num_key_value_heads n_head n_heads num_heads
        encoder_attention_heads decoder_attention_heads num_experts_per_tok moe_topk
        linear_num_key_heads linear_num_value_heads num_self_attends_per_block
        num_self_attention_heads num_cross_attention_heads n_mamba_heads""",
    1: "n_group topk_group first_k_dense_replace n_shared_experts",
    tiny.LENGTH: "max_position_embeddings n_positions max_seq_len",
}
SIZES = {key: size for size, keys in _SIZES.items() for key in keys.split()}
TOKENS = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 2}
TOKENS |= {"cls_token_id": 0, "sep_token_id": 2, "pad_index": 1}
NEVER_UNSET = ("head_dim", "num_key_value_heads", "num_experts_per_tok")
HYBRID = {"layer_types": ["linear_attention", "full_attention"]}
ROTARY = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2]}
LAYOUT = {"hidden_size": 48, "coordinate_size": 8, "shape_size": 8}
# What the sizes above do not settle.
PARTICULAR = {
    "canine": {"num_hash_buckets": tiny.LENGTH},
    "cohere_compass_text": {"rope_parameters": {"full_attention": ROTARY}},
    "esm": {"mask_token_id": 4},
    "funnel": {"block_sizes": [1, 1]},
    "gpt_neo": {"attention_types": [[["global", "local"], 1]]},
    "jamba": {"attn_layer_period": 2, "attn_layer_offset": 1, "use_mamba_kernels": False},
    "layoutlmv3": {**LAYOUT, "visual_embed": False},
    "lilt": {"hidden_size": 48},
    "qwen3_5": HYBRID,
    "qwen3_5_text": HYBRID,
    "qwen3_next": HYBRID,
    "qwen4_text": HYBRID,
    "reformer": {"axial_pos_shape": [8, 8], "axial_pos_embds_dim": [16, 16], "hash_seed": 0},
    "t5": {"decoder_start_token_id": 1},
    "xmod": {"default_language": "en_XX"},
    "zamba": {
        "num_hidden_layers": 6,
        "attn_layer_period": 2,
        "attn_layer_offset": 0,
        "use_mamba_kernels": False,
    },
    "zamba2": {"layers_block_type": ["mamba", "hybrid"], "use_mamba_kernels": False},
}


def shrunk(default, vocabulary, **changes):
    settings = {}
    for field in dataclasses.fields(default):
        key, value = field.name, vars(default).get(field.name)
        if isinstance(value, PreTrainedConfig):
            settings[key] = shrunk(value, vocabulary)
        elif key in SIZES and (value is not None or key in NEVER_UNSET):
            settings[key] = SIZES[key]
        elif key in TOKENS:
            settings[key] = TOKENS[key]
        elif key == "vocab_size":
            settings[key] = vocabulary
    if "qk_rope_head_dim" in settings:
        settings.pop("head_dim", None)
    return type(default)(**{**settings, **PARTICULAR.get(default.model_type, {}), **changes})


def build(family):
    """Raises if the model stays large, before any memory is taken."""
    tokenizer = tiny.byte_level()
    config = shrunk(AutoConfig.for_model(family), len(tokenizer), id2label={0: "bad", 1: "good"})
    with torch.device("meta"):
        outline = AutoModelForSequenceClassification.from_config(config)
    size = sum(tensor.numel() for tensor in (*outline.parameters(), *outline.buffers()))
    if size > MOST_WEIGHTS:
        raise ValueError(f"it keeps {size:,} weights")
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_config(config).eval()
    with torch.no_grad():
        # Large enough for a token's place to matter, so that a wrong position shows.
        for weights in model.parameters():
            weights += torch.randn_like(weights) * 0.15
    return model, tokenizer
