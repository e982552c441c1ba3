"""What a highlight shows."""

import numpy as np
import vtk
from vtkmodules.util.numpy_support import vtk_to_numpy

from petquant.scene.geometry import grid_of, ijk_to_ras


def enclosed_voxels(model, volume):
    """How many of the volume's voxel centres lie inside the model's surface; none if it is hidden."""
    if not model.GetDisplayVisibility():
        return 0
    to_indices, surface = vtk.vtkTransform(), vtk.vtkTransformPolyDataFilter()
    to_indices.SetMatrix(ijk_to_ras(grid_of(volume)))
    surface.SetTransform(to_indices.GetInverse())
    surface.SetInputData(model.GetPolyData())
    stencil, image = vtk.vtkPolyDataToImageStencil(), vtk.vtkImageStencilToImage()
    stencil.SetInputConnection(surface.GetOutputPort())
    stencil.SetOutputWholeExtent(volume.GetImageData().GetExtent())
    stencil.SetOutputOrigin(0.01, 0.02, 0.03)  # off the surface's own vertices
    image.SetInputConnection(stencil.GetOutputPort())
    image.Update()
    return np.count_nonzero(vtk_to_numpy(image.GetOutput().GetPointData().GetScalars()))
