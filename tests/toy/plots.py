def draw(figure, fit, X, y, title):
    means = fit.model_.by_label
    figure.add_subplot(title=title).bar(list(means), list(means.values()))
