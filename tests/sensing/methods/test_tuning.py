from tiebeam.sensing.methods.tuning import descend


def test_descent_finds_the_bottom_of_a_bowl():
    ladders = {"x": range(10), "y": range(10)}
    best = descend(lambda s: 1 + (s["x"] - 7) ** 2 + (s["y"] - 2) ** 2, ladders, {"x": 0, "y": 9})
    assert best == {"x": 7, "y": 2}
