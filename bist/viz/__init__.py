"""Trees and charts as SVG and HTML."""
