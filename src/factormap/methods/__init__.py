"""The methods, a file each: a metric on the columns, and the tables that are its own."""

from collections.abc import Mapping
from typing import Any

from factormap.arguments import check_choice
from factormap.methods.burt import Burt
from factormap.methods.ca import Correspondence
from factormap.methods.famd import Mixed
from factormap.methods.joint import Joint
from factormap.methods.mca import Multiple
from factormap.methods.mfa import MultipleFactor
from factormap.methods.pca import Principal
from factormap.model.method import Method

METHODS = {
    method.name: method for method in (Principal, Correspondence, Multiple, Mixed, MultipleFactor)
}
VARIANTS = {"indicator": Multiple, "burt": Burt, "joint": Joint}


def method_of(name: str, arguments: Mapping[str, Any]) -> Method:
    """The method that an estimator of this name stands for, given its arguments."""
    if "variant" in arguments:
        return VARIANTS[check_choice("variant", arguments["variant"], list(VARIANTS))].of(arguments)
    return METHODS[name].of(arguments)
