// Without `validatorUrl: null`, Swagger UI sends the document's address to a validator on the internet.
SwaggerUIBundle({ url: "/openapi.json", dom_id: "#reference", deepLinking: true, validatorUrl: null });
