extends: cte
