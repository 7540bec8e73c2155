"""The table of providers."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Provider:
    base_url: str
    url_variable: str
    key_variable: str
    prices: str | None
    """Its id in genai-prices."""
    needs_key: bool = True
    wire: Literal["chat", "responses", "anthropic"] = "chat"
    """The format at its own address. Another server under its name gets `chat` in place of `responses`."""


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY", "openai", wire="responses"),
    "anthropic": Provider(
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        "ANTHROPIC_API_KEY",
        "anthropic",
        wire="anthropic",
    ),
    "azure": Provider("", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", "azure", wire="responses"),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_BASE_URL",
        "GEMINI_API_KEY",
        "google",
    ),
    "together": Provider("https://api.together.ai/v1", "TOGETHER_BASE_URL", "TOGETHER_API_KEY", "together"),
    "huggingface": Provider("https://router.huggingface.co/v1", "HUGGINGFACE_BASE_URL", "HF_TOKEN", "huggingface"),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL", "OPENROUTER_API_KEY", "openrouter"),
    "groq": Provider("https://api.groq.com/openai/v1", "GROQ_BASE_URL", "GROQ_API_KEY", "groq"),
    "mistral": Provider("https://api.mistral.ai/v1", "MISTRAL_BASE_URL", "MISTRAL_API_KEY", "mistral"),
    "deepseek": Provider("https://api.deepseek.com/v1", "DEEPSEEK_BASE_URL", "DEEPSEEK_API_KEY", "deepseek"),
    "ollama": Provider("http://127.0.0.1:11434/v1", "OLLAMA_BASE_URL", "OLLAMA_API_KEY", None, needs_key=False),
    "vllm": Provider("http://127.0.0.1:8000/v1", "VLLM_BASE_URL", "VLLM_API_KEY", None, needs_key=False),
}
