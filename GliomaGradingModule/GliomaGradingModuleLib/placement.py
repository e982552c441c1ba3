"""Where a volume lies on the T2. A transform node holds that, and remembers how it came about."""

from dataclasses import replace

import numpy as np

from petquant.errors import InputError
from petquant.files import Format
from petquant.imaging.mask import Mask
from petquant.imaging.registration import Registration, is_rigid
from petquant.scene.geometry import FLIP, Node, grid_of, transform_between, vtk_matrix
from petquant.scene.regions import moved

REGISTRATION_FORMAT = Format("petquant-registration", 1)
NOT_REGISTERED = "it is not registered yet"
BY_HAND = "corrected by hand"

_RECORD, _FIXED, _MOVING = "PETQuant.Registration", "PETQuant.Fixed", "PETQuant.Moving"


def matrix_to(volume: Node, t2: Node) -> np.ndarray:
    """From the volume's own points to the T2's, as the two lie now."""
    grid = grid_of(volume)
    placed = moved(Mask(np.zeros((0, 0, 0), bool), grid), transform_between(volume, t2))
    if not isinstance(placed, Mask):
        raise InputError("An image is under a transform that is not linear. Harden that in the Transforms module.")
    return placed.grid.matrix @ grid.inverse


def own_transform(volume: Node, t2: Node) -> Node | None:
    """The one that `place` made for these two."""
    node = volume.GetParentTransformNode()
    return node if node and (node.GetNodeReference(_MOVING), node.GetNodeReference(_FIXED)) == (volume, t2) else None


def registration_of(volume: Node, t2: Node) -> Registration:
    """One that failed stays failed, however it is moved, until it is placed anew."""
    if (node := own_transform(volume, t2)) is None:
        return Registration(np.eye(4), NOT_REGISTERED)
    with REGISTRATION_FORMAT.loads(node.GetAttribute(_RECORD)) as stored:
        found = Registration(np.array(stored["matrix"], float).reshape(4, 4), stored["problem"], stored["source"])
    matrix = matrix_to(volume, t2)
    if not is_rigid(matrix):
        return Registration(matrix, "its transform is not rigid")
    if not np.allclose(matrix, found.matrix, rtol=0, atol=0.002):  # a saved scene keeps six digits
        return replace(found, matrix=matrix, source=BY_HAND)
    return found


def place(volume: Node, t2: Node, found: Registration) -> Node:
    """Put the volume under a transform of its own. Any other that it sat under stays in the scene, unchanged."""
    scene = volume.GetScene()
    name = scene.GenerateUniqueName(f"{volume.GetName()} to T2")
    node = own_transform(volume, t2) or scene.AddNewNodeByClass("vtkMRMLLinearTransformNode", name)
    node.SetMatrixTransformToParent(vtk_matrix(FLIP @ found.matrix @ FLIP))
    node.SetAndObserveTransformNodeID(t2.GetTransformNodeID())
    node.SetNodeReferenceID(_FIXED, t2.GetID())
    node.SetNodeReferenceID(_MOVING, volume.GetID())
    record = {"matrix": found.matrix.tolist(), "problem": found.problem, "source": found.source}
    node.SetAttribute(_RECORD, REGISTRATION_FORMAT.dumps(record, indent=None))
    volume.SetAndObserveTransformNodeID(node.GetID())
    return node
