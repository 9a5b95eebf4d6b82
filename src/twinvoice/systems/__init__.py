"""Front end, embedding, back end and score normalisation, built from settings."""
