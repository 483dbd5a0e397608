"""Finishes the OpenAPI document where FastAPI cannot."""

import json
from typing import Any

from fastapi import FastAPI

from stability_bounds.catalogue.entries import BOUNDS
from stability_bounds.server.api.access import SECURITY_SCHEME
from stability_bounds.server.api.problems import MEDIA_TYPE, RESPONSES
from stability_bounds.server.api.routes.bounds import family_of

DESCRIPTION = """
| I have | so I call |
|---|---|
| a model's outputs on held-out rows | `POST /v1/evaluations`. Start here if you have such rows: it serves any model |
| a table, and no model yet | `POST /v1/datasets`, and then `POST /v1/jobs` with the kind `certify` |
| a training set-up, or a scikit-learn model's parameters | `POST /v1/assess` |
| a training loop of my own | `stability_bounds.measure` in Python, and then `POST /v1/assess` with what it observed |
| a theorem's inputs | `POST /v1/bounds/{id}`, with an id from `GET /v1/bounds` |
"""
_TAGS = {
    "evaluations": "Bounds on any model's metrics, from its outputs on held-out rows.",
    "datasets": "Uploaded tables.",
    "jobs": "Durable simulations and certificates.",
    "certificates": "Export and use a certified model, or certify one that was trained elsewhere.",
    "advice": "The best guarantee for a whole training set-up, and the set-up for a target.",
    "bounds": "The catalogue of results. List them, or sweep or solve any of them.",
    **dict(map(family_of, BOUNDS.values())),
    "operations": "Probes and metrics.",
}


def install(app: FastAPI, require_key: bool) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        document["tags"] = [{"name": name, "description": text} for name, text in _TAGS.items()]
        for path, operations in document["paths"].items():
            for operation in operations.values():
                if require_key and path.startswith("/v1/"):
                    operation["security"] = [{SECURITY_SCHEME: []}]
                _offer_images_as_files(operation["responses"].get("200", {}))
                for status in RESPONSES:
                    problem = {"schema": {"$ref": "#/components/schemas/Problem"}}
                    operation["responses"][status]["content"] = {MEDIA_TYPE: problem}
        for schema in document["components"]["schemas"].values():
            for field in schema.get("properties", {}).values():
                if isinstance(field.get("default"), dict):  # client generators reject these
                    default = f"The default is `{json.dumps(field.pop('default'))}`."
                    field["description"] = f"{field.get('description', '')} {default}".lstrip()
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _offer_images_as_files(response: dict[str, Any]) -> None:
    """A generated client reads an answer as the first media type that it knows, and knows no image's."""
    if any(name.startswith("image/") for name in response.get("content", {})):
        file = {"schema": {"type": "string", "format": "binary"}}
        response["content"] = {"application/octet-stream": file} | response["content"]
