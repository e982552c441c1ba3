"""What a user does with the mouse and the keyboard, as Qt events."""

import importlib
import os
import re
import subprocess
import sys
import time
import traceback
from contextlib import contextmanager
from pathlib import Path

import qt
import slicer
import vtk

from support import ROOT

# Slicer logs these by itself: for a user with no DICOM database yet, and on closing a scene with two segmentations.
expected_errors = ["SQL failed", "updateAllSegmentsFromMRML"]


def run(file, name):
    def start():
        try:
            slicer.util.mainWindow().resize(1300, 970)
            getattr(importlib.import_module(file), name)()
            assert not logged_errors(), "\n".join(logged_errors())
            print("SCENARIO PASSED", flush=True)
        except BaseException:
            traceback.print_exc()
        slicer.mrmlScene.Clear()
        slicer.util.exit(0)

    qt.QTimer.singleShot(0, start)


def home():
    return Path(os.environ["HOME"])


def real_scan():
    return Path(os.environ["PETQUANT_TEST_DATA"], "wholebody_pet")


def near(value, expected, rel):
    assert abs(value - expected) <= rel * abs(expected), f"{value} is not within {rel} of {expected}"


def settle(seconds=0.15):
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        slicer.app.processEvents()
        time.sleep(0.005)  # leaves the processor to a worker
    slicer.app.processEvents()


def wait_until(condition, seconds=120):
    until = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < until, "timed out"
        settle(0.02)


@contextmanager
def watching_the_window():
    """Yields a list that gets the seconds between turns of the event loop."""
    pauses, last, timer = [], time.monotonic(), qt.QTimer()

    def tick():
        nonlocal last
        pauses.append(time.monotonic() - last)
        last += pauses[-1]

    timer.connect("timeout()", tick)
    timer.start(10)
    yield pauses
    timer.stop()
    tick()


def open_panel(module):
    slicer.util.selectModule(module)
    settle()
    return slicer.util.getModuleWidget(module).panel


def mouse(widget, kind, x, y):
    held = qt.Qt.LeftButton if kind in ("press", "drag") else qt.Qt.NoButton
    changed = qt.Qt.LeftButton if kind in ("press", "release") else qt.Qt.NoButton
    event = {"press": qt.QEvent.MouseButtonPress, "release": qt.QEvent.MouseButtonRelease}.get(
        kind, qt.QEvent.MouseMove
    )
    slicer.app.sendEvent(widget, qt.QMouseEvent(event, qt.QPointF(x, y), changed, held, qt.Qt.NoModifier))
    slicer.app.processEvents()


def click(button):
    assert button.visible
    assert button.enabled, button.toolTip
    for kind in ("press", "release"):
        mouse(button, kind, button.width / 2, button.height / 2)
    settle()


def click_row(view, row, tick=False):
    box = view.visualItemRect(view.item(row))
    for kind in ("press", "release"):
        mouse(view.viewport(), kind, box.left() + (9 if tick else 90), box.center().y())
    settle()


def key(widget, code, text=""):
    for kind in (qt.QEvent.KeyPress, qt.QEvent.KeyRelease):
        slicer.app.sendEvent(widget, qt.QKeyEvent(kind, code, qt.Qt.NoModifier, text))


def type_into(field, text):
    field.selectAll()
    key(field, qt.Qt.Key_Delete)
    for character in text:
        key(field, 0, character)
    key(field, qt.Qt.Key_Return)
    settle()


def choose(combo, text):
    index = combo.findText(text)
    assert index >= 0, text
    combo.setCurrentIndex(index)
    combo.activated(index)
    settle()


def stroke(*points_lps):
    """Drag through the points in the coronal view."""
    widget = slicer.app.layoutManager().sliceWidget("Green")
    node, view = widget.mrmlSliceNode(), widget.sliceView()
    node.JumpSliceByOffsetting(-points_lps[0][0], -points_lps[0][1], points_lps[0][2])
    settle()
    ras_to_xy = vtk.vtkMatrix4x4()
    vtk.vtkMatrix4x4.Invert(node.GetXYToRAS(), ras_to_xy)
    pixels = [ras_to_xy.MultiplyPoint((-x, -y, z, 1))[:2] for x, y, z in points_lps]
    pixels = [(x, view.height - 1 - y) for x, y in pixels]
    target = view.findChild("QOpenGLWidget")
    mouse(target, "move", *pixels[0])
    mouse(target, "press", *pixels[0])
    for pixel in pixels[1:]:
        mouse(target, "drag", *pixel)
    mouse(target, "release", *pixels[-1])
    settle()


@contextmanager
def answering(*answers):
    """Answer the dialogs that open in the block, in order: a path, a text or a button's name, or None to cancel."""
    waiting, timer = list(answers), qt.QTimer()

    def answer():
        dialog = slicer.app.activeModalWidget()
        if dialog and waiting and not dialog.findChild("QProgressBar"):
            reply = waiting.pop(0)
            if reply is None:
                return dialog.reject()
            if dialog.inherits("QMessageBox"):
                return next(button for button in dialog.buttons() if button.text.replace("&", "") == reply).click()
            if dialog.inherits("QFileDialog"):
                dialog.findChild("QLineEdit", "fileNameEdit").text = str(reply)
            else:
                dialog.setTextValue(reply)
            qt.QTimer.singleShot(0, dialog.accept)

    qt.QCoreApplication.setAttribute(qt.Qt.AA_DontUseNativeDialogs)
    timer.connect("timeout()", answer)
    timer.start(200)
    yield
    timer.stop()
    assert not waiting, f"no dialog asked for {waiting}"


def read_message():
    box = slicer.app.activeModalWidget()
    text = box.text
    box.accept()
    settle()
    return text


def load_from_browser(folder, plugins=None):
    """Import a folder, select its series in the DICOM browser, and press Load."""
    from DICOMLib import DICOMUtils

    slicer.util.selectModule("DICOM")
    browser = slicer.modules.DICOMWidget.browserWidget
    if not slicer.dicomDatabase.isOpen:
        browser.dicomBrowser.createNewDatabaseDirectory()
    known = set(DICOMUtils.allSeriesUIDsInDatabase())
    DICOMUtils.importDicom(str(folder))
    (series,) = set(DICOMUtils.allSeriesUIDsInDatabase()) - known
    if plugins:
        return slicer.mrmlScene.GetNodeByID(DICOMUtils.loadSeriesByUID([series], enabledPluginClassNames=plugins)[0])
    browser.onSeriesSelected([series])
    click(browser.loadButton)
    return slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")[-1]


def load_sample(name):
    slicer.util.selectModule("SampleData")
    settle()
    button = slicer.util.findChild(slicer.util.mainWindow(), f"{name}PushButton")
    button.click()
    settle()
    return slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")[-1]


def save_close_and_reopen():
    path = str(home() / "scene.mrb")
    assert slicer.util.saveScene(path)
    slicer.mrmlScene.Clear()
    settle()
    slicer.util.loadScene(path)
    settle(0.5)


def screenshot(name):
    if folder := os.environ.get("PETQUANT_SCREENSHOTS"):
        import ctk

        slicer.util.setDataProbeVisible(False)
        slicer.util.setApplicationLogoVisible(False)
        settle(0.5)
        ctk.ctkWidgetsUtils.grabWidget(slicer.util.mainWindow()).save(str(Path(folder, f"{name}.png")))


def in_another_process(script):
    """For what needs torch, which Slicer's own must never load."""
    paths = os.pathsep.join([str(ROOT / "Testing"), str(ROOT / "SlicerPETQuant"), os.environ.get("PYTHONPATH", "")])
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": paths}, check=True)


def write_page_files(page):
    """Those that a page of the docs names, in the home folder."""
    in_another_process(f"from pathlib import Path; from support.page_files.{page} import write; write(Path.home())")


def install_band_model(name):
    """One that finds the simulated patient's colon and liver."""
    model = f"band_model({{'colon': (20, 30), 'liver': (50, 70)}}, {name!r})"
    in_another_process(
        f"from support.models import band_model; from petquant.segmentation import store; store.install({model})"
    )


def finish(job, seconds=400):
    wait_until(lambda: not job.running, seconds)
    settle()
    assert slicer.app.activeModalWidget() is None, read_message()


def logged_errors():
    """Those that turn the icon in Slicer's status bar red. Tracebacks are looked for in the output."""
    settle()
    lines = Path(slicer.app.errorLogModel().filePath).read_text(errors="replace").splitlines()
    errors = [line for line in lines if re.match(r"\[(ERROR|CRITICAL|FATAL)\]\[(Qt|VTK|Python)\]", line)]
    return [line for line in errors if not any(text in line for text in expected_errors)]
