from leanfit.cli.command import FitCommand
from leanfit.cli.fitting import fit_files
from leanfit.cli.flags import NO_FLAGS, File, FitFlags
from tests.toy.model import MeansRegressor


def command(file: File, /, *, flags: FitFlags = NO_FLAGS):
    fitting = FitCommand(
        kind="means",
        estimator=lambda _: MeansRegressor(),
        inputs="raw",
        describe=lambda fit: f"Means: {fit.model_.by_label}",
        details=lambda fit: {"means": fit.model_.by_label},
        parameters=lambda model: model.size,
    )
    return fit_files([file], flags, fitting)
