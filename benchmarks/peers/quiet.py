"""Import first: switches off the peers' telemetry and points their defaults at the mock."""

import os

PORT = int(os.environ.get("MOCK_PORT", "18931"))
ROOT = f"http://127.0.0.1:{PORT}"
os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    LITELLM_LOCAL_BLOG_POSTS="True",
    LITELLM_LOCAL_POLICY_TEMPLATES="true",
    LITELLM_LOCAL_AUTOROUTER_PRESETS="True",
    AGNO_TELEMETRY="false",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_OFFLINE="1",
    RAY_USAGE_STATS_ENABLED="0",
    OTEL_SDK_DISABLED="true",
    DO_NOT_TRACK="1",
    PYDANTIC_AI_NO_BANNER="1",
    OPENAI_API_KEY="mock",
    OPENAI_BASE_URL=f"{ROOT}/default/ok/v1",
    NO_PROXY="127.0.0.1",
)
