"""The base of everything that a config can set."""

from typing import Any, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from shillbench.core.errors import InputError, unknown

_SHAPES = {
    "list_type": "expected a list, in square brackets",
    "dict_type": "expected `key: value` pairs",
}


class Settings(BaseModel):
    """Frozen fields that refuse unknown keys. Describe each with `Field(description=...)`."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        serialize_by_alias=True,
        validate_by_name=True,
        defer_build=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_yes_for_one(cls, value: Any, info: ValidationInfo) -> Any:
        """YAML reads yes, on and true as booleans, which would pass for the number 1."""
        kind = cls.model_fields[str(info.field_name)].annotation
        parts = value if isinstance(value, list) else [value]
        if any(isinstance(part, bool) for part in parts) and not _admits_booleans(kind):
            raise ValueError("this setting is not a yes or no")
        return value

    @classmethod
    def names(cls) -> list[str]:
        """The keys of these settings, as a config spells them."""
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def parse(cls, values: object, where: str) -> Self:
        """Check a user's values, which stand under the key `where` of the config."""
        try:
            return cls.model_validate(values, by_name=False)
        except ValidationError as error:
            faults = [cls._explain(fault, where) for fault in error.errors()]
            raise InputError("\n".join(dict.fromkeys(faults))) from None

    @classmethod
    def _explain(cls, fault: Any, where: str) -> str:
        owner, path, rest = cls, [where] if where else [], list(fault["loc"])
        # Past the last key, pydantic's path names list positions and the members of unions.
        while rest and rest[0] in owner.names():
            path.append(rest.pop(0))
            field = list(owner.model_fields.values())[owner.names().index(path[-1])]
            kinds = (field.annotation, *get_args(field.annotation))
            inner = [
                kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Settings)
            ]
            if get_origin(field.annotation) is dict:
                path += map(str, rest[:1])
            if not inner:
                break
            owner = inner[0]
        key = ".".join(path) or "config"
        if fault["type"] == "extra_forbidden":
            return str(unknown(key, fault["loc"][-1], owner.names()))
        if fault["type"] == "missing":
            return f"{key}: a value is required."
        cause = _SHAPES.get(fault["type"], fault["msg"]).removeprefix("Value error, ").rstrip(".")
        if fault["type"] == "model_type":
            cause = f"expected settings out of {', '.join(owner.names())}"
        # An address, a command line or a plug-in's text may hold a token.
        is_private = path[-1:] in (["endpoint"], ["run"]) or not cls.__module__.startswith(
            "shillbench."
        )
        is_shown = isinstance(fault["input"], int | float) or not (
            is_private or isinstance(fault["input"], dict)
        )
        given = f" (got {fault['input']!r})" if is_shown else ""
        return f"{key}: {cause}{given}."

    def files(self) -> list[str]:
        """The files that these settings name. Jobs rerun when the content of one changes."""
        return []


def _admits_booleans(kind: Any) -> bool:
    return kind in (bool, Any, object) or any(map(_admits_booleans, get_args(kind)))
