namespace quell {}
