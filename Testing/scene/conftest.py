import pytest


@pytest.fixture
def scene():
    slicer = pytest.importorskip("slicer", reason="slicer-core is not installed")
    scene = slicer.vtkMRMLScene()
    logics = [
        getattr(slicer, f"vtkSlicer{name}Logic")()
        for name in ("Volumes", "SegmentationsModule", "Markups", "Sequences")
    ]
    application = slicer.vtkSlicerApplicationLogic()
    application.SetMRMLScene(scene)
    for logic in logics:
        logic.SetMRMLApplicationLogic(application)
        logic.SetMRMLScene(scene)
    yield scene
    scene.Clear(True)
    for logic in logics:
        logic.SetMRMLScene(None)
