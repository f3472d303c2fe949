"""`eairl inspect`. It never imports torch."""

from pathlib import Path
from typing import Annotated, Any

import typer

from stages.options import EnvAssignments, Json, OtherEnv, assigned
from stages.printing import print_json, print_rows, printable, return_in_words
from stages.reward_view import print_reward, print_terms

_INPUTS_SHOWN = 12


def inspect(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="Demonstrations, or a run folder.")],
    replay: Annotated[bool, typer.Option("--replay", help="Check demonstrations against the simulator.")] = False,
    env: OtherEnv = None,
    assignments: EnvAssignments = None,
    as_json: Json = False,
) -> None:
    """Check and describe demonstrations or a run."""
    import eairl
    from pipeline.artifacts.runs import is_run, read_run

    if is_run(path):
        from pipeline.commands import inspect_run

        if replay:
            raise eairl.EairlError(f"{path} is a run, and --replay checks demonstrations. Leave it out.")
        described = inspect_run(path)
        if as_json:
            print_json(described)
            return
        _show_run(described)
        if described["formula"]:
            print()
            print_reward(read_run(path))
        print_terms(described["terms"])
        if not described["reward_edited"]:  # shares were measured for the learned weights
            _show_inputs(described["reward_inputs"])
        return
    from stages.inspect_demos import show

    named: str | eairl.EnvRef | None = env
    if assignments:
        from pipeline.commands.environments import choose_env

        named = choose_env(env, None, assigned(assignments))
    description = eairl.inspect_demos(path, replay=replay, env=named)
    (print_json if as_json else show)(description)
    if description["faults"]:
        raise eairl.EairlError(f"{path} is faulty. {description['faults'][0]}")


def _show_run(run: dict[str, Any]) -> None:
    metrics = {
        "success": "success",
        "random return": "random_return_mean",
        "demonstrations' return": "demos_return_mean",
        "unchanged policy's return": "unchanged_return_mean",
        "unchanged policy's success": "unchanged_success",
        "demonstrator's return": "demonstrator_return_mean",
        "discriminator accuracy": "discriminator_accuracy",
        "policy entropy": "policy_entropy",
        "state distance": "state_distance",
    }
    print_rows(
        {
            "command": run["command"],
            "method": run["method"],
            "environment": run["env"],
            "keyword arguments": run["kwargs"] or None,
            "changed world": run["world"] or None,
            "seed": run["seed"],
            "environment steps": f"{run['env_steps']:,}",
            "return": return_in_words(run),
            **{label: f"{run[key]:,.2f}" for label, key in metrics.items() if run[key] is not None},
            "versions": ", ".join(f"{name} {version}" for name, version in run["versions"].items()),
        }
    )


def _show_inputs(inputs: list[tuple[str, float]] | None) -> None:
    if inputs := [(name, share) for name, share in inputs or () if share]:  # a cost such as effort has no share
        print("\nThe reward depends on")
        for name, share in inputs[:_INPUTS_SHOWN]:
            print(f"{share:6.1%}  {printable(name)}")
        if rest := inputs[_INPUTS_SHOWN:]:
            print(f"{sum(share for _, share in rest):6.1%}  {len(rest)} others")
