"""Tables and short documents, written as text, Markdown, LaTeX, HTML or CSV."""
