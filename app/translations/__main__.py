from app.translations.coverage import gaps

print("\n".join(gaps()) or "Every message is translated.")
