"""Where a panel keeps its settings in the scene."""

import slicer

from petquant.scene.geometry import Node

FORMAT_VERSION = 1


def parameter_node(module_name: str) -> Node:
    node = slicer.mrmlScene.GetSingletonNode(module_name, "vtkMRMLScriptedModuleNode")
    if node is None:
        node = slicer.vtkMRMLScriptedModuleNode()
        node.SetSingletonTag(module_name)
        node.SetName(module_name)
        node = slicer.mrmlScene.AddNode(node)
    node.SetAttribute("ModuleName", module_name)
    if not node.HasParameter("formatVersion"):
        node.SetParameter("formatVersion", str(FORMAT_VERSION))
    return node
