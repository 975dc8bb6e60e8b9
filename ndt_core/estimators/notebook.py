"""A fitted estimator's trees, as a notebook shows them."""

from base64 import b64encode
from html import escape

from ndt_core.models.forms.form import Support
from ndt_core.models.model import Model
from ndt_core.study.final.refitter import FinalModel
from ndt_core.views.trees.diagram import boxes, legend
from ndt_core.views.trees.drawing import tree_svg


def drawings(model: Model, support: Support, title: str) -> str:
    """HTML with a picture of each tree. They are images, so that the notebook's styles and theirs stay apart."""
    final = FinalModel(model, step=0, support=support, held_out={}, diagnostics=[], calibration=())
    parts = [f"<p><b>{escape(title)}</b></p>"]
    for which in range(len(model.form.trees)):
        picture = b64encode(tree_svg(boxes(final, which)).encode()).decode()
        parts.append(f'<p><img alt="Tree {which + 1}" src="data:image/svg+xml;base64,{picture}"></p>')
    return "".join([*parts, f"<p>{escape(legend(model))}</p>"])
