"""Write the sample of the present project format: python -m tests.project.make_sample

Once a version of the format has been released, its sample is never written again: later versions must open it.
"""

from pathlib import Path

from gpstudio.expression.tree import PI, Constant, Variable, call
from gpstudio.project.document import FORMAT_VERSION
from gpstudio.project.storage import save_project
from gpstudio.search.scoring import score
from gpstudio.search.settings import Limits
from tests.tables import noisy_columns, project_of

SAMPLES = Path(__file__).parent / "samples"
# A free, a snapped and a named constant. The tests look at this model, so that they do not depend on the search.
OWN_TREE = call(
    "div",
    call("mul", Constant(0.7957747154594768), call("mul", PI, Variable("flow_rate"))),
    call("pow", Variable("b"), Constant(1.0, fixed=True, estimate=1.003)),
)


def searched_project(generations, **settings):
    project = project_of(noisy_columns(), held_out=0.2)
    project.settings = project.settings.changed(**{"seed": 7, "gp": {"population": 64}} | settings)
    project.limits = Limits(max_time=None, generations=generations, jobs=1)
    run = project.new_run()
    engine = run.engine()
    run.snapshot, run.state = engine.finish(project.limits), engine.state()
    run.own_models = (score(OWN_TREE, run.dataset),)
    project.runs = [run]
    return project


if __name__ == "__main__":
    SAMPLES.mkdir(exist_ok=True)
    save_project(searched_project(2), SAMPLES / f"version-{FORMAT_VERSION}.gpstudio")
