from leanfit.io.reports.chart import Chart


def chart(fit, X, y):
    labels = X[fit.model_.column].to_numpy()
    return Chart(
        x=None,
        y=y.to_numpy(),
        x_label="mean",
        y_label=y.name,
        predict=lambda model, rows: model(labels[rows]),
        table=lambda model: [["label", "mean"], *map(list, model.by_label.items())],
    )
