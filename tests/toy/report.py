import numpy as np

from leanfit.io.reports.chart import Chart, Listing, Panel, Points, Scale


def chart(fit, X, y):
    labels = X[fit.model_.column].to_numpy()
    names, places = np.unique(labels.astype(str), return_inverse=True)

    def panels(model, rows):
        points = Points(places[rows], y.to_numpy()[rows], fitted=model(labels[rows]))
        return [Panel(x=Scale(model.column, categories=names), y=Scale(y.name), points=points)]

    def listings(model):
        return [Listing("Means", [("label", "mean"), *model.by_label.items()])]

    return Chart(panels=panels, listings=listings)
