"""DVC's side of a run: which stages are stale, what the run cache holds, and what a finished stage leaves on record.

This is `dvc.stage.Stage.run` cut in two around the command, so that one process keeps the records for many commands.
"""

import logging
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from urllib.parse import quote

from dvc.dependency import Dependency
from dvc.exceptions import DvcException, NotDvcRepoError
from dvc.lock import LockError
from dvc.repo import Repo, lock_repo
from dvc.repo.reproduce import get_active_graph, plan_repro
from dvc.rwlock import RWLOCK_FILE
from dvc.stage import PipelineStage, Stage
from dvc.stage.cache import RunCacheNotFoundError
from dvc.stage.run import _make_cmd, get_executable

from eairl.errors import EairlError
from pipeline.scheduler.lockfile import Lockfile
from pipeline.scheduler.process import StageCommand
from pipeline.study.outputs import clear_if_ours, write_placeholder
from pipeline.study.plan import PLAN, is_left_out


class DvcProject:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        graph = get_active_graph(repo.index.graph)
        here = [stage for stage in repo.index.stages if stage.relpath == "dvc.yaml"]
        # In the order that `dvc repro` takes them.
        self.stages: list[Stage] = plan_repro(graph, here) if here else []
        self.needs: dict[Stage, list[Stage]] = {stage: list(graph.successors(stage)) for stage in self.stages}
        named = [stage for stage in self.stages if isinstance(stage, PipelineStage)]
        paths = {stage.path for stage in named}
        self._lockfiles = {path: Lockfile([stage for stage in named if stage.path == path]) for path in paths}
        self._unchanged: set[tuple[str, str]] = set()
        self.logs = Path(repo.tmp_dir, "logs", Path.cwd().relative_to(repo.root_dir))

    def is_stale(self, stage: Stage) -> bool:
        """Ask only once the stages that it needs are done."""
        if stage.frozen or stage.is_callback or stage.always_changed:
            return stage.changed()
        return stage.changed_stage() or any(map(self._has_changed, stage.deps)) or any(o.status() for o in stage.outs)

    def _has_changed(self, dependency: Dependency) -> bool:
        # Most stages share the same source folders, and hashing those for each is most of the cost of `dvc status`.
        key = (dependency.fs_path, repr((dependency.hash_info, getattr(dependency, "params", None))))
        if key not in self._unchanged:
            if dependency.status():
                return True
            self._unchanged.add(key)
        return False

    def leave_out(self, stage: Stage) -> bool:
        """If params.yaml leaves `stage` out, write its placeholder here: a process of its own would take seconds."""
        plans = [Path(each.fs_path) for each in stage.deps if each.def_path.startswith(f"{PLAN}/")]
        if stage.frozen or not (str(stage.cmd).startswith("eairl stage ") and plans and is_left_out(plans[0])):
            return False
        write_placeholder(Path(stage.outs[0].fs_path))
        stage.save_deps()
        self.record(stage)
        return True

    def prepare(self, stage: Stage) -> StageCommand | None:
        """The command that a stale stage needs, or None if DVC could bring it up to date without one."""
        if stage.frozen or not stage.cmd:
            stage.run()
            stage.dump(update_pipeline=False)
            return None
        lines = stage.cmd if isinstance(stage.cmd, list) else stage.cmd.splitlines()
        for out in stage.outs:
            if clear_if_ours(lines[0], Path(out.fs_path), out.persist):
                out.persist = False  # it only keeps DVC's hands off, and would shut the stage out of the run cache
            elif out.persist:
                out.unprotect()
            else:
                out.remove()
        try:
            self._repo.stage_cache.restore(stage)
        except RunCacheNotFoundError:
            stage.save_deps()
        else:
            self.record(stage)
            return None
        log = self.logs / f"{quote(stage.addressing, safe='@')}.log"
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text("".join(f"$ {line}\n" for line in lines), encoding="utf-8")
        variables = {"DVC_ROOT": self._repo.root_dir, "DVC_STAGE": stage.addressing}
        return StageCommand([_make_cmd(get_executable(), line) for line in lines], Path(stage.wdir), variables, log)

    def record(self, stage: Stage) -> None:
        self._unchanged.clear()
        # DVC would hash the inputs again here, and so vouch for a result that the old ones made.
        for dependency in stage.deps:
            if dependency.status():
                raise EairlError(f"{dependency} changed while the stage ran, so its result was not kept. Run again.")
        stage.save_outs()
        if all(out.use_cache or out.is_metric or out.is_plot for out in stage.outs):
            self._repo.stage_cache.save(stage)
        stage.commit()
        self._lockfiles[stage.path].record(stage)


@contextmanager
def open_project(folder: Path) -> Iterator[DvcProject]:
    """The DVC project of `folder`'s dvc.yaml. DVC's lock is held throughout, so a second run cannot start."""
    if not (folder / "dvc.yaml").is_file():
        raise EairlError(f"There is no dvc.yaml in {folder}. Go to a study folder, or make one with `eairl init DIR`.")
    has_git = any((parent / ".git").exists() for parent in (folder, *folder.parents))
    config = None if has_git else {"core": {"no_scm": True}}
    try:
        with chdir(folder), _quiet_dvc(), Repo(config=config) as repo, lock_repo(repo):
            claims = Path(repo.tmp_dir, RWLOCK_FILE)
            if claims.exists() and not claims.stat().st_size:
                claims.unlink()  # DVC rewrites it in place, and refuses the empty file that a kill can leave
            yield DvcProject(repo)
    except NotDvcRepoError as error:
        raise EairlError(f"{folder} has no .dvc folder. Run `dvc init` there, or use `eairl init DIR`.") from error
    except LockError as error:
        raise EairlError("Another `eairl run` or `dvc` command is at work in this study. Let it finish.") from error
    except DvcException as error:
        raise EairlError(f"DVC cannot read this study: {one_line(error)}") from error


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split())


@contextmanager
def _quiet_dvc() -> Iterator[None]:
    """DVC's messages and progress bars, which follow its log level, would tear the live view."""
    loggers = [logging.getLogger(name) for name in ("dvc", "dvc_data", "dvc_objects")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
