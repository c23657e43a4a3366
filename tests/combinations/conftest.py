import pytest

pytest.register_assert_rewrite("combination_checks")
