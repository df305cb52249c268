"""Saves and loads model.json, from which `pcadesk apply` projects new rows."""

from copy import replace
from dataclasses import dataclass
from typing import Literal

import msgspec

from pcadesk import __version__
from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import InputError
from pcadesk.core.projection import Projection, build_projection
from pcadesk.io.parsing.fingerprint import compute_fingerprint
from pcadesk.io.role_plan import NewRowsPlan
from pcadesk.io.source import Source
from pcadesk.model.state import PipelineState
from pcadesk.persistence.header import read_format_version
from pcadesk.persistence.schemas.array import decode_array, encode_array
from pcadesk.persistence.schemas.pivot import SavedPivot, decode_pivot, encode_pivot
from pcadesk.persistence.schemas.projection import build_projection_type, decode_projection, encode_projection
from pcadesk.persistence.schemas.roles import SavedNewRowsPlan, decode_new_rows_plan, encode_new_rows_plan
from pcadesk.persistence.schemas.schema import Schema

FORMAT_VERSION = 3


class SavedModel(Schema, frozen=True, omit_defaults=True):
    format: Literal["pcadesk-model"]
    version: Literal[3]
    written_by: str
    fingerprint: str  # of the table that was fitted
    plan: SavedNewRowsPlan
    projection: msgspec.Raw  # its schema derives from the registries
    pivot: SavedPivot | None = None


@dataclass(frozen=True, eq=False)
class LoadedModel:
    plan: NewRowsPlan
    projection: Projection


def encode_model(state: PipelineState) -> bytes:
    projection = msgspec.json.encode(
        encode_projection(build_projection(state.require_analysis())), enc_hook=encode_array
    )
    fingerprint, plan = compute_fingerprint(state.parsed_table), encode_new_rows_plan(state.new_rows_plan)
    pivot = encode_pivot(state.new_rows_plan.pivot)
    return msgspec.json.encode(
        SavedModel("pcadesk-model", 3, __version__, fingerprint, plan, msgspec.Raw(projection), pivot)
    )


def load_model(source: Source) -> LoadedModel:
    with source.open_raw() as stream:
        text = stream.read()
    pivot = None
    try:
        if read_format_version(text, source, "model", FORMAT_VERSION) < FORMAT_VERSION:
            from pcadesk.persistence.legacy.model import LegacyModel, migrate_model

            plan, projection = migrate_model(msgspec.json.decode(text, type=LegacyModel, dec_hook=decode_array))
        else:
            saved = msgspec.json.decode(text, type=SavedModel)
            plan, pivot = saved.plan, decode_pivot(saved.pivot)
            projection = msgspec.json.decode(saved.projection, type=build_projection_type(), dec_hook=decode_array)
        return LoadedModel(replace(decode_new_rows_plan(plan), pivot=pivot), decode_projection(projection))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f"{quote_text(source.name)} is damaged, or is not a model.json that `pcadesk run` wrote."
        ) from error
