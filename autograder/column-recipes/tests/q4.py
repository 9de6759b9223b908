from otter.test_files import test_case

OK_FORMAT = False

name = "q4"
points = 2

import numpy as np

from pipegrade import checks

titanic = checks.Task(
    "data/titanic.csv",
    target="Survived",
    features=["Pclass", "Name", "Sex", "Age", "SibSp", "Parch", "Ticket", "Fare", "Cabin", "Embarked"],
)
NUMBERS = ["Age", "SibSp", "Parch", "Fare"]
CATEGORIES = ["Sex", "Embarked"]


@test_case(points=0, hidden=False)
def test_q4_examples(env):
    """The examples come out right"""
    import contextlib

    import warnings

    import numpy as np

    def report(*checks):
    	found = []
    	for check in checks:
    		with warnings.catch_warnings():
    			warnings.simplefilter("ignore")
    			try:
    				for message in check:
    					found.append(message)
    			except Exception as error:
    				found.append(error_text(error))
    	assert not found, "- " + "\n- ".join(dict.fromkeys(found))

    def error_text(error):
    	line = str(error).strip().split("\n")[0]
    	return line if type(error) is AssertionError else f"{type(error).__name__}: {line}"

    def defined(env, name):
    	assert env.get(name, Ellipsis) is not Ellipsis, f"Define {name} above, and run that cell."
    	return env[name]

    def is_near(value, wanted, tolerance=0.0001):
    	with contextlib.suppress(Exception):
    		return bool(abs(np.reshape(value, np.shape(wanted)) - wanted).max() <= tolerance)
    	return False

    def called(env, name, *arguments):
    	function = defined(env, name)
    	try:
    		result = function(*arguments)
    	except Exception as error:
    		raise AssertionError(f"{name} fails on our example. {error_text(error)}") from None
    	assert result is not None and result is not Ellipsis, f"{name} returns nothing yet."
    	return result

    def check_returns(env, name, arguments, wanted, example):
    	found = called(env, name, *arguments)
    	if isinstance(found, dict):
    		found = list(found.values())
    	if isinstance(wanted, str):
    		if not isinstance(found, str) or found != wanted:
    			yield f"For {example}, {name} should give {wanted!r}, not {found!r}."
    	elif not is_near(found, wanted):
    		yield f"For {example}, {name} should give {wanted}, not {np.squeeze(np.asarray(found))}."

    examples = [
        ("title_of", "Braund, Mr. Owen Harris", "Mr"),
        ("title_of", "Rothes, the Countess. of (Lucy)", "the Countess"),
        ("deck_of", "C85", "C"),
        ("deck_of", np.nan, "unknown"),
    ]
    report(*(check_returns(env, name, [given], wanted, repr(given)) for name, given, wanted in examples))


@test_case(points=0, hidden=False,
    success_message="After you hand in, hidden tests also check other names and cabins, that the common titles are counted in fit, and that nothing is learned from test rows.")
def test_q4_encoder(env):
    """title_encoder gives five codes, and an unseen title joins the rare ones"""
    import contextlib

    import warnings

    import numpy as np

    import pandas as pd

    def report(*checks):
    	found = []
    	for check in checks:
    		with warnings.catch_warnings():
    			warnings.simplefilter("ignore")
    			try:
    				for message in check:
    					found.append(message)
    			except Exception as error:
    				found.append(error_text(error))
    	assert not found, "- " + "\n- ".join(dict.fromkeys(found))

    def error_text(error):
    	line = str(error).strip().split("\n")[0]
    	return line if type(error) is AssertionError else f"{type(error).__name__}: {line}"

    def defined(env, name):
    	assert env.get(name, Ellipsis) is not Ellipsis, f"Define {name} above, and run that cell."
    	return env[name]

    def as_array(table):
    	return np.asarray(table.toarray() if hasattr(table, "toarray") else table)

    def prepared(step, rows):
    	with contextlib.suppress(Exception):
    		steps = [step]
    		if hasattr(step, "predict"):
    			*steps, last = getattr(step, "best_estimator_", step)
    			assert hasattr(last, "n_samples_fit_") or hasattr(last, "coef_")
    		for each in steps:
    			rows = each.transform(rows.copy())
    		return pd.DataFrame(as_array(rows), dtype=float)
    	return pd.DataFrame()

    def problem_with(step, rows):
    	try:
    		method = step.predict if hasattr(step, "predict") else step.transform
    		assert not pd.isna(as_array(method(rows.copy()))).any(), "NaN comes out."
    	except Exception as error:
    		return error_text(error)
    	return ""

    def row_counts(step):
    	step = getattr(step, "best_estimator_", step)
    	with contextlib.suppress(Exception):
    		for part in getattr(step, "steps", getattr(step, "transformers_", [])):
    			yield from row_counts(part[1])
    	count = getattr(step, "n_samples_fit_", getattr(step, "n_samples_seen_", None))
    	if count is not None and np.ndim(count) == 0:
    		yield int(count)

    def check_fitted(env, name, gaps=(), unseen=(), train='X_train'):
    	step, rows = defined(env, name), env[train]
    	pair = (rows.dropna() if hasattr(rows, "dropna") else rows)[:2]
    	problem = problem_with(step, pair)
    	assert not problem, f"{name} can't take raw rows. Is it fitted, with all its steps? {problem}"
    	count = [len(rows), *row_counts(step)][-1]
    	if count != len(rows):
    		yield f"{name} was last fitted on {count} rows. Fit it on the {len(rows)} of {train}."
    	for column in getattr(pair, "columns", []):
    		if column in gaps:
    			gap = pair[column].mask([True, False])
    			if problem := problem_with(step, pair.assign(**{column: gap})):
    				yield f"{name} can't take a gap in {column}, which new rows may have. {problem}"
    		if column in unseen:
    			new = rows[column].max() + 1 if rows[column].dtype.kind in "iuf" else "new"
    			if problem := problem_with(step, pair.assign(**{column: new})):
    				yield f"{name} can't take an unseen category of {column}. {problem}"

    def check_numbers(env, name, finite=True, train='X_train'):
    	step = defined(env, name)
    	try:
    		table = as_array(step.transform(env[train].copy()))
    	except Exception:  # `check_fitted` tells of that
    		return
    	if str in map(type, table.flat):
    		yield f"{name} lets text through. Encode that column, or drop it."
    	elif finite and not np.isfinite(table.astype(float)).all():
    		yield f"{name} makes NaN or infinity of {train}. Which step lets that in?"

    def check_recipe(env, name, gaps=(), unseen=()):
        yield from check_fitted(env, name, gaps, unseen)
        yield from check_numbers(env, name)

    def check_titles(env, name):
        codes = len(prepared(defined(env, name), env["X_train"]).drop_duplicates())
        if codes not in (0, 5):
            yield f"Four common titles and the rare ones make 5 different codes, not {codes}."
        pair = env["X_train"][:2].assign(Name=["Doe, Col. John", "Doe, Judge. Jane"])
        if codes and (problem := problem_with(env[name], pair)):
            yield f"{name} can't take a title that it has never seen. {problem}"
        elif len(prepared(env[name], pair).round(6).drop_duplicates()) == 2:
            yield "An unseen title gets another code than the rare ones, and no model has learned that code."

    report(check_recipe(env, "title_encoder"), check_titles(env, "title_encoder"))


@test_case(points=0.5, hidden=True)
def test_q4_title(env):
    """Titles are found in other names"""
    titles = {
        "Doe, Prof. Jane": "Prof",
        "van der Doe, Mrs. John F. (Jane)": "Mrs",
        "Doe, the Baroness. of (Jane Roe)": "the Baroness",
        "Doe-Roe, Master. John Jr.": "Master",
    }
    for name, title in titles.items():
        hint = "Take all the text between the comma and the first full stop after it, and strip it."
        checks.matches(titanic.answer(env, "title_of").called(name), title, hint=hint)


@test_case(points=0.25, hidden=True)
def test_q4_deck(env):
    """Decks are found in other cabins"""
    import numpy as np

    for cabin, deck in [("G12", "G"), ("B7 B9", "B"), ("F E46", "F"), ("T", "T"), (np.nan, "unknown")]:
        hint = "Take the first letter. Test for a gap with `pd.isna`: NaN equals nothing, not even itself."
        checks.matches(titanic.answer(env, "deck_of").called(cabin), deck, hint=hint)


@test_case(points=0.75, hidden=True)
def test_q4_rare(env):
    """Rare and unseen titles share one code"""
    checks.groups_rare_levels(
        titanic.answer(env, "title_encoder"),
        "Name",
        10,
        level=lambda name: name.partition(",")[2].partition(".")[0].strip(),
    )


@test_case(points=0.5, hidden=True)
def test_q4_leakage(env):
    """The encoder learns from all the training rows, and no others"""
    checks.no_leakage(titanic.answer(env, "title_encoder"))
    checks.fitted_on_training_rows(titanic.answer(env, "title_encoder"))
