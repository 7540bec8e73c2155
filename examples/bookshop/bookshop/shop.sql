CREATE TABLE customers (login TEXT PRIMARY KEY, name TEXT NOT NULL, points INTEGER NOT NULL);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT NOT NULL REFERENCES customers, title TEXT, status TEXT);

INSERT INTO customers VALUES ('ada', 'Ada', 120), ('bo', 'Bo', 45), ('cy', 'Cy', 0);
INSERT INTO orders VALUES
    (101, 'ada', 'Middlemarch', 'shipped'),
    (102, 'ada', 'Persuasion', 'open'),
    (201, 'bo', 'Moby-Dick', 'open'),
    (202, 'bo', 'Walden', 'delivered'),
    (301, 'cy', 'Dracula', 'open');
