"""Models: providers through LiteLLM, and the scripted model."""

from pagehand.core.model import Model

SCRIPTED = "scripted:"


def load_model(name: str, api_base: str | None = None) -> Model:
    """The model for a LiteLLM name, or for `scripted:FILE`. Only the former loads LiteLLM."""
    if name.startswith(SCRIPTED):
        from pagehand.models.scripted import ScriptedModel

        return ScriptedModel.from_file(name.removeprefix(SCRIPTED))
    from pagehand.models.provider import ProviderModel

    return ProviderModel(name, api_base=api_base)
