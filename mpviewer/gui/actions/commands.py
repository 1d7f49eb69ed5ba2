"""Every action by its id, and the base of the classes that add them."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt, SignalInstance
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from mpviewer.gui.dialogs.files import ask_target
from mpviewer.gui.state.workspace import Feature, Workspace

Call = Callable[[], object]


class Commands(QObject):
    """An action is enabled while what it `needs` is true, and a switch is checked while it is `on`."""

    def __init__(self, window: QMainWindow, workspace: Workspace) -> None:
        super().__init__(window)
        self.workspace = workspace
        self.menu_bar = window.menuBar()
        self.toolbar = window.addToolBar("Tools")
        self.toolbar.setMovable(False)
        self.toolbar.toggleViewAction().setVisible(False)
        self.actions: dict[str, QAction] = {}
        self._followers: list[tuple[Callable[[bool], None], Call]] = []
        self.refresh_on(workspace.current.analysed, workspace.models.changed, workspace.jobs.busy_changed)

    def add(self, menu: QMenu, name: str, text: str, run: Call, keys: str = "", needs: Call | None = None) -> QAction:
        """A new action with the id `name`, at the end of the menu. `keys` are its shortcuts, parted by spaces."""
        assert name not in self.actions
        action = self.actions[name] = menu.addAction(text)
        action.setShortcuts([QKeySequence(key) for key in keys.split()])
        action.setToolTip(f"{action.toolTip()} ({keys.split()[0]})" if keys else "")
        action.triggered.connect(lambda: run())
        if needs:
            self.follow(action.setEnabled, needs)
        return action

    def switch(self, action: QAction, on: Call, group: QActionGroup | None = None) -> QAction:
        """Gives the action a check mark, or in a `group` a dot, and returns it."""
        action.setCheckable(True)
        if group:
            group.addAction(action)
        self.follow(action.setChecked, on)
        action.triggered.connect(self.refresh)
        return action

    def follow(self, setter: Callable[[bool], None], condition: Call) -> None:
        """Each refresh gives the setter the condition's truth."""
        self._followers.append((setter, condition))

    def refresh_on(self, *signals: SignalInstance) -> None:
        """For state that a condition reads, beyond the analysis, the model and the jobs."""
        for signal in signals:
            signal.connect(self.refresh, Qt.ConnectionType.UniqueConnection)

    def refresh(self) -> None:
        """Brings every action up to date."""
        for setter, condition in self._followers:
            setter(bool(condition()))


class Actions(Feature):
    """Some actions that belong together. It has the usual conditions to hand, and a parent for dialogs."""

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands.workspace)
        self._commands = commands
        self._parent: QWidget = commands.menu_bar.window()

    def _has_map(self) -> bool:
        return self._current.map is not None

    def _has_spectra(self) -> bool:
        return self._current.has_spectra

    def _has_analysis(self) -> bool:
        return self._current.analysis is not None

    def _is_idle(self) -> bool:
        return not self._jobs.working.busy

    def _can_work_on_map(self) -> bool:
        return self._has_analysis() and self._has_spectra() and self._is_idle()

    def _ask_export(self, title: str, ending: str, write: Callable[[Path], object]) -> None:
        ask_target(self._parent, title, self._current.suggested_path(ending), write)
