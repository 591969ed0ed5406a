"""What every proof can do once it has a document and a certificate: be printed, shown and saved."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from perceptron_lab.proofs import certificates
from perceptron_lab.writing.document import Block
from perceptron_lab.writing.formats import render


class BaseProof(ABC):
    """Printing a proof, or showing it in a notebook, writes it out."""

    @abstractmethod
    def document(self) -> Iterator[Block]: ...

    @abstractmethod
    def certificate(self) -> dict[str, Any]: ...

    def explain(self, format: str = "text", *, standalone: bool = False) -> str:
        """The verdict and its proof, as "text", "markdown", "latex" or "html"."""
        return render(self.document(), format, standalone)

    def save(self, path: str | Path) -> None:
        certificates.save(self.certificate(), path)

    def __str__(self) -> str:
        return str(self.explain())

    def _repr_html_(self) -> str:
        return self.explain("html")
