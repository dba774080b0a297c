"""k-anonymity, l-diversity and t-closeness, by Mondrian or by the best full-domain generalisation."""
