"""LiteLLM, set up to fetch nothing, load no `.env` and print nothing. Import it from here only."""

import logging
import os
import warnings
from importlib import import_module
from typing import Any

# LiteLLM reads these while it is imported.
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")

# Pydantic remarks on LiteLLM's types whenever one is first used.
warnings.filterwarnings(
    "ignore", r".* on TypedDict class .* the `ReadOnly` qualifier|Pydantic serializer warn"
)

litellm: Any = import_module("litellm")
litellm.suppress_debug_info = True
litellm.disable_hf_tokenizer_download = True
# At its default of 100, a table's rule or a column of zeros can end an answer.
litellm.REPEATED_STREAMING_CHUNK_LIMIT = max(litellm.REPEATED_STREAMING_CHUNK_LIMIT, 10_000)

if "LITELLM_LOG" not in os.environ:
    # Its log quotes providers' errors, which can quote the key.
    logging.getLogger("LiteLLM").disabled = True
